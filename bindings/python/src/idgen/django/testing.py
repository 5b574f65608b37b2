"""Runs `manage.py test` under `idgen.testing.in_memory`. In settings.py:

TEST_RUNNER = "idgen.django.testing.Runner"
"""

from typing import Any

from django.test import runner

from ..testing import in_memory


def _start_worker(*arguments: Any) -> None:
    # A store in memory serves one process, so each worker of --parallel has its own, as it has its own database.
    in_memory().__enter__()
    runner.ParallelTestSuite.init_worker(*arguments)


class _ParallelSuite(runner.ParallelTestSuite):
    init_worker = _start_worker


class Runner(runner.DiscoverRunner):
    parallel_test_suite = _ParallelSuite

    def run_tests(self, *arguments: Any, **options: Any) -> int:
        with in_memory():
            return super().run_tests(*arguments, **options)
