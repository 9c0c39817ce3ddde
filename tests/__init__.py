import os

# The tests run side by side, so torch's idle threads must sleep and not spin. torch reads this when it is imported.
os.environ.setdefault("OMP_WAIT_POLICY", "passive")
