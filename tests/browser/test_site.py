"""The built site in Chromium, opened from file:// as a reader without a network would open it."""

import contextlib
import io
import json

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

LAPTOP, PHONE = {"width": 1366, "height": 768}, {"width": 390, "height": 844}


@pytest.fixture(scope="module")
def visit(browser, site):
    @contextlib.contextmanager
    def open_page(path, viewport=LAPTOP, **options):
        with browser.new_context(viewport=viewport, offline=True, **options) as context:
            page = context.new_page()
            page.faults = faults = []
            page.on("pageerror", lambda error: faults.append(error.message))
            page.on("console", lambda m: m.type == "error" and faults.append(m.text))
            page.on(
                "request", lambda r: r.url.startswith(("file:", "data:")) or faults.append(r.url)
            )
            page.goto(f"{site.as_uri()}/{path}")
            yield page

    return open_page


@pytest.fixture(scope="module")
def page(visit, page_name):
    """Each page in turn, typeset, with its solutions unfolded."""
    with visit(f"book/{page_name}.html") as page:
        page.evaluate("window.MathJax?.startup?.promise")
        page.add_style_tag(content="* { transition: none !important }")
        page.evaluate("document.querySelectorAll('.toggle-hidden > p').forEach(p => p.click())")
        yield page


def texts(page, selector, condition="true"):
    script = f"all => all.filter(e => {condition}).map(e => e.textContent.trim().slice(0, 90))"
    return page.eval_on_selector_all(selector, script)


def test_maths_is_typeset(page):
    assert texts(page, "article .math", "!e.querySelector('mjx-container')") == []
    assert texts(page, "mjx-merror, mjx-mtext[style*='color: red']") == []
    assert texts(page, "article p, article td", r"/\$\$|\\mathbf|\\frac/.test(e.innerText)") == []


def test_pictures_load(page):
    assert texts(page, "figure:has(img)", "!e.querySelector('img').naturalWidth") == []


def test_code_and_maths_do_not_scroll_on_a_laptop(page):
    page.set_viewport_size(LAPTOP)
    selector = "article pre, article div.math mjx-container"
    assert texts(page, selector, "e.checkVisibility() && e.scrollWidth > e.clientWidth + 3") == []


def test_cells_fit_where_the_second_sidebar_first_appears(page):
    page.set_viewport_size({"width": 1200, "height": 768})
    overflows = "e.checkVisibility() && e.scrollWidth > e.clientWidth"
    assert texts(page, ".cell_input pre", overflows) == []


def test_each_control_has_a_label_and_changes_its_figure_by_keyboard(page):
    for explorable in page.locator(".explorable").all():
        picture = explorable.locator("img")
        frames = json.loads(explorable.locator("script").text_content())
        for control in explorable.locator(".control").all():
            label = control.locator("span").first.inner_text()
            named = explorable.get_by_role("slider", name=label, exact=True)
            expect(
                named.or_(explorable.get_by_role("radiogroup", name=label, exact=True))
            ).to_be_visible()
            seen = {picture.get_attribute("src")}
            control.locator("[type=range], :checked").focus()
            for key in "Home", "End", "ArrowLeft", "ArrowLeft":
                page.keyboard.press(key)
                seen.add(picture.get_attribute("src"))
                picture.evaluate("image => image.decode()")
            # Frames are named by their content, so another name is another picture.
            assert len(seen) > 1, f"{label!r} changes nothing"
            assert seen <= set(frames)


def test_nothing_overflows_on_a_phone(page):
    page.set_viewport_size(PHONE)
    page.evaluate("new Promise(requestAnimationFrame)")
    # What is too wide may scroll inside a box of its own, but must not be cut off by the page.
    cut_off = """e.checkVisibility() && e.getBoundingClientRect().right > 391 && !(() => {
        for (let box = e.parentElement; box.tagName !== 'ARTICLE'; box = box.parentElement)
            if (/auto|scroll/.test(getComputedStyle(box).overflowX)) return true;
    })()"""
    assert texts(page, "article :is(p, pre, table, img, input, code, mjx-math)", cut_off) == []
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_the_chapter_menu_opens_on_a_phone(page):
    page.set_viewport_size(PHONE)
    link = page.locator(".bd-sidenav a", has_text="The dual").first
    expect(link).not_to_be_in_viewport()
    page.locator("button.primary-toggle:visible").click()
    expect(link).to_be_in_viewport()
    page.keyboard.press("Escape")


def test_no_script_fails_and_no_request_leaves_the_machine(page):
    assert page.faults == []


def test_two_controls_select_the_frame_that_they_name(visit):
    with visit("book/01-margin.html") as page:
        explorable = page.locator("#fig-move-a-point")
        frames = json.loads(explorable.locator("script").text_content())
        explorable.get_by_text("a square").click()
        explorable.get_by_role("slider").fill("3")
        expect(explorable.locator("img")).to_have_attribute("src", frames[len(frames) // 2 + 3])
        expect(explorable.locator(".value")).to_have_text("20%")


def test_an_explorable_is_a_still_picture_without_javascript(visit):
    with visit("book/01-margin.html", java_script_enabled=False) as page:
        expect(page.locator(".explorable img").first).to_be_visible()
        expect(page.locator(".explorable input").first).to_be_disabled()


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_figures_take_the_page_colour(visit, theme):
    with visit("book/01-margin.html", color_scheme=theme) as page:
        for selector in "img.drawn", ".explorable img":
            shot = Image.open(io.BytesIO(page.locator(selector).first.screenshot())).convert("L")
            assert (np.median(shot) < 40) if theme == "dark" else (np.median(shot) > 215)
            assert np.ptp(shot) > 150


def test_a_solution_is_folded_until_asked_for(visit):
    with visit("book/01-margin.html") as page:
        solution = page.locator("div.solution").first
        folded = solution.bounding_box()["height"]
        solution.get_by_role("button", name="Toggle").click()
        expect(solution.locator(".verdict")).to_be_visible()
        assert folded < 80 < solution.bounding_box()["height"]


def test_the_front_door_leads_to_the_welcome_page(visit):
    with visit("index.html") as page:
        page.wait_for_url("**/book/index.html")


@pytest.mark.parametrize(
    ("word", "chapter"),
    [("bias", "01-margin"), ("KKT", "02-lagrange"), ("slack", "04-soft"), ("Mercer", "05-kernels")],
)
def test_search_finds_the_chapter(visit, word, chapter):
    with visit(f"search.html?q={word}") as page:
        expect(page.locator("#search-results")).to_contain_text("Search finished")
        links = page.eval_on_selector_all("ul.search > li > a", "all => all.map(a => a.href)")
        assert any(chapter in link for link in links[:3]), links
        assert page.faults == []
