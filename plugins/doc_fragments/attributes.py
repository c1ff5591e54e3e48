# SPDX-License-Identifier: GPL-3.0-or-later
"""The attributes that every module documents. Each module adds its own `support`."""

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options: {}
attributes:
  check_mode:
    description: Can run in check mode, where it reports what it would change and changes nothing.
  diff_mode:
    description: Shows in diff mode what it changed, or in check mode what it would change.
"""
