"""The likelihood of size and time to metastasis, given detection mode, screening history and therapy.

    L = P(outcome | size, screens) × c(d) ∫ g(r | d) dr / ∫∫ c(d') g(r | d') dr dV(d')

`outcome` computes the first factor, `tumours` the integral over r, and `selection` the double integral.
`exact` puts them together, and `joint` allows for data that are rougher.
A patient of unknown history has the first factor alone.

Each score is the integral of the integrand's derivative at fixed r, plus a term for each limit that moves
with the parameters. It is not the derivative of the quadrature rule, which nodes that cross the jump in
sensitivity at d_0 would corrupt. So nodes may follow the parameters freely.
"""
