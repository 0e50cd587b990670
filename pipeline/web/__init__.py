"""The web console: live pictures, drawing rules, reviewing events, and the API behind them."""
