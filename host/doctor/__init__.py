"""Diagnostics: doctor, its probe, the trace and log viewers, and the conformance kit."""
