import pytest

pytest.register_assert_rewrite("harness", "browser", "page_tables")
