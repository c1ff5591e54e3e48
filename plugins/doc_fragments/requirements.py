# SPDX-License-Identifier: GPL-3.0-or-later
"""What every module needs on the host that runs it."""

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options: {}
requirements:
  - Python 3.8 or later on the managed host
"""
