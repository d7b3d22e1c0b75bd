"""Statistics that know no disease."""

import numpy as np

# Once a block this large has been freed, glibc keeps the memory of smaller temporaries for the next ones.
# Otherwise page faults take up to half of the time of a fit, an assessment or a slider move.
np.empty(3_000_000)
