"""Moses' side of tuning: moses.ini, its files of weights, and what its optimisers' commands do."""
