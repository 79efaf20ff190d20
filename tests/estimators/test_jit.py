import subprocess
import sys

HEADER = "from estimators.jit import kernel\n"


def test_a_cached_kernel_sees_an_edit_to_a_kernel_in_another_file(tmp_path):
    (tmp_path / "caller.py").write_text(
        f"{HEADER}from callee import inner\n@kernel\ndef outer(): return inner()"
    )
    for value in (1, 22):
        (tmp_path / "callee.py").write_text(f"{HEADER}@kernel\ndef inner(): return {value}")
        command = [sys.executable, "-c", "import caller; print(caller.outer())"]
        assert int(subprocess.check_output(command, cwd=tmp_path)) == value
