#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Run rdma-core's suite from PYTHONPATH. A skip that is not explained here is a failure."""

import collections
import multiprocessing
import re
import sys
import unittest

import tests
from args_parser import parser

LEAST_PASSES = 142

# Why a test may be skipped, and a pattern for "test id: reason". The manual has more.
EXPLANATIONS = {
    "raw packet QPs": "QP type 8|Raw Packet QP",
    "a GPU to allocate the dma-buf": "/dev/dri/renderD",
    "tag matching": "test_tag_matching",
    "DMA handles": "Failed to create DMA Handle",
    "bounce buffers": "CC_DMA_BOUNCE",
    "a PTP clock": "No PHC",
    "the port's exact speed": "ibv_query_port_speed",
    "exporting device memory": "DM dmabuf export",
    "huge pages, which only one of the runs has": "no huge pages",
}


def explain(test, reason):
    text = f"{test.id()}: {reason}"
    for explanation, pattern in EXPLANATIONS.items():
        if re.search(pattern, text):
            return explanation
    print(f"unexplained skip: {text}")
    return None


def main():
    # The suite hands open contexts to its children, and Python 3.14 no longer forks by default.
    multiprocessing.set_start_method("fork")
    parser.parse_args()
    suite = unittest.defaultTestLoader.loadTestsFromModule(tests)
    result = unittest.TextTestRunner().run(suite)
    skips = collections.Counter(explain(*skip) for skip in result.skipped)
    passes = result.testsRun - len(result.skipped + result.failures + result.errors)
    for explanation, count in skips.most_common():
        print(f"{count} skipped: {explanation}")
    print(f"{passes} passed")
    return not result.wasSuccessful() or None in skips or passes < LEAST_PASSES


sys.exit(main())
