"""System combination (Freitag et al. 2015): a decoder over confusion networks of several systems' outputs."""
