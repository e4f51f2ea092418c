"""Runs the tests in this folder whose names hold one of the arguments, or all of them."""

import sys
import unittest

from machine import TOP

loader = unittest.TestLoader()
loader.testNamePatterns = [f"*{pattern}*" for pattern in sys.argv[1:]] or None
tests = loader.discover(str(TOP / "tests/guest/system"), "*_checks.py")
if not tests.countTestCases():
    sys.exit("No test matches.")
result = unittest.TextTestRunner(sys.stdout, verbosity=2).run(tests)
sys.exit(not result.wasSuccessful())
