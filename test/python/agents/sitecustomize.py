"""Python runs this as each agent starts. Collecting garbage takes a quarter of the time of so short a process."""

import atexit
import gc

gc.disable()
atexit.register(gc.freeze)
