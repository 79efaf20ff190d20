"""Addresses such as s3://bucket/study: opening them, and saying plainly what went wrong."""

import re

import pyarrow as pa
from pyarrow import fs

from estimators.errors import InputError

_FORM = "give a folder, or an address such as s3://bucket/study"
_KEYS = "check the AWS keys or the machine's role, and their rights to the bucket"
_MENDS = {
    "NO_SUCH_BUCKET": "there is no such bucket; create it, or check its name",
    "ACCESS_DENIED": f"access was denied; {_KEYS}",
    "INVALID_ACCESS_KEY_ID": f"the key is unknown; {_KEYS}",
    "SIGNATURE_DOES_NOT_MATCH": f"the secret key is wrong; {_KEYS}",
    "NETWORK_CONNECTION": "the server does not answer; check the network and the endpoint",
}


def open_address(address: str, shown: str) -> tuple[fs.FileSystem, str]:
    """The file system, and the path within it. Messages name the address as `shown`."""
    try:
        files, root = fs.FileSystem.from_uri(address)
    except (pa.ArrowException, OSError) as error:
        cause = explain(error).replace(address, shown)
        raise InputError(f"cannot use {shown}: {cause if ';' in cause else f'{cause}; {_FORM}'}") from None
    if not root.strip("/"):
        raise InputError(f"{shown} names no bucket or folder; {_FORM}")
    if files.type_name == "s3":
        _, (options,) = files.__reduce__()  # the only way to read the options that the address gave
        files = fs.S3FileSystem(
            **options
            | {
                "allow_delayed_open": True,  # one request for a small file, not three
                "connect_timeout": 3,
                "request_timeout": 10,  # of silence, not of a whole upload
                "retry_strategy": fs.AwsStandardS3RetryStrategy(max_attempts=2),
            }
        )
    return files, root.rstrip("/")


def explain(error: Exception) -> str:
    """The cause on one line, with the mend for the usual ones."""
    code = re.search(r"AWS Error (\w+)", str(error))
    return _MENDS.get(code[1] if code else "", " ".join(str(error).split()))
