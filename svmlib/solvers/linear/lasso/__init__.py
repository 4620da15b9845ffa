"""The L1 penalty: proximal Newton steps, and two ways to find each step."""
