import subprocess

from tests.running import COMMAND, environment


def test_redirected_output_is_utf_8_whatever_the_code_page(tmp_path):
    rows = [f"{number % 7 + number / 10},{'PASS' if number < 40 else 'FAIL'}" for number in range(60)]
    (tmp_path / "lot.csv").write_text("\n".join(["R_on (Ω),result", *rows]), encoding="utf-8")
    done = subprocess.run(
        [*COMMAND, "train", "lot.csv", "--name", "switch", "--degree", "1", "--lambda", "1"],
        cwd=tmp_path,
        env=environment() | {"PYTHONIOENCODING": "cp1252"},
        capture_output=True,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    assert "R_on (Ω)".encode() in done.stdout
