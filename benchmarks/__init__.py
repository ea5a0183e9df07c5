"""Speed and accuracy beside peers. Run each from the checkout with python -m."""
