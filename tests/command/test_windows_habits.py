"""Configs as people write them on Windows. `tests/dist/windows` has what only a program for Windows shows."""

import pytest
from test_command import output, run


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_a_config_file_in_utf_16_is_read(encoding, tmp_path):
    (tmp_path / "conf").write_bytes(f"\ufeffstore=file:{tmp_path}/ids\r\nformat=单{{n}}\r\n".encode(encoding))
    assert output(None, "--config-file", tmp_path / "conf", "next") == "单1\n"


def test_a_config_file_in_a_code_page_is_refused(tmp_path):
    (tmp_path / "conf").write_bytes(f"store=file:{tmp_path}/订单".encode("gbk"))
    assert "the file is not UTF-8 text" in run(None, "--config-file", tmp_path / "conf", "next").stderr


def test_a_path_with_a_drive_and_no_scheme_is_explained():
    assert r"as in file:C:\ids" in run(r"C:\ids", "next").stderr
