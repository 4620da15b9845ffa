"""BLAS has one thread wherever our work runs, and its own count again afterwards."""

import itertools
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from svmlib import blas, parallel


def counts():
    return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}


class PerThread(threading.local):
    """Keeps its limit as MKL does."""

    count = 5

    def get_num_threads(self):
        return self.count

    def set_num_threads(self, count):
        self.count = count


def held(look):
    with parallel.threads():
        return look()


@pytest.mark.parametrize("within_a_limit", [False, True])
def test_a_fit_on_the_main_thread_leaves_other_threads_their_say(within_a_limit):
    def limited():
        with threadpool_limits(3):
            return counts(), held(counts), counts()

    with ThreadPoolExecutor(1) as pool:
        if within_a_limit:
            with threadpool_limits(2):
                assert (pool.submit(held, counts).result(), counts()) == ({1}, {2})
        assert held(counts) == {1}
        assert pool.submit(limited).result() == ({3}, {1}, {3})


def test_the_last_to_leave_restores_what_the_first_found():
    entered, leave = threading.Event(), threading.Event()

    def stay():
        entered.set()
        assert leave.wait(60)
        return counts()

    with threadpool_limits(2), ThreadPoolExecutor(1) as pool:
        with parallel.threads():
            later = pool.submit(held, stay)
            assert entered.wait(60)
        leave.set()
        assert (later.result(), counts()) == ({1}, {2})


def test_a_limit_for_each_thread_is_set_in_helpers_too(monkeypatch):
    library, both = PerThread(), threading.Barrier(2)
    monkeypatch.setattr(blas, "_libraries", lambda: ([], [library]))

    def look(_):
        both.wait(60)
        return library.count

    with parallel.threads(2):
        assert parallel.share(look, range(2)) == [1, 1]
    assert library.count == 5


@pytest.mark.parametrize("cut_at", [0, 1])
def test_an_interrupt_on_the_way_in_or_out_leaves_no_limit_behind(cut_at, monkeypatch):
    library, calls = PerThread(), itertools.count()
    monkeypatch.setattr(blas, "_libraries", lambda: ([library], []))

    def cut_off(count):
        library.count = 1
        if next(calls) == cut_at:
            raise KeyboardInterrupt
        library.count = count

    library.set_num_threads = cut_off
    with pytest.raises(KeyboardInterrupt):
        held(dict)
    assert library.count == 5
