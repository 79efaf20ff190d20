"""Matrix Market, parsed by SciPy once the banner is as the standard has it."""

import io
import re

import numpy as np

from estimators.errors import InputError
from raysim.files.contents import Contents
from raysim.files.listing import Listing, Options, check_claim, declared_by_matrix

_PREAMBLE = re.compile(r"(?:[ \t]*(?:%[^\n]*)?\n)*+")
_SIZES = re.compile(r"[ \t]*(\d{1,100})[ \t]+(\d{1,100})(?:[ \t]+(\d{1,100}))?[ \t]*(?:\n|$)")
_NUMBERS = re.compile(r"(?:[ \t\n]++|-?(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:e-?[0-9]++)?(?!\S))*+")


def read_matrix_market(contents: Contents, options: Options) -> Listing:
    """Nodes are 1 to n, as the file numbers them. An entry of 0 is no edge."""
    from scipy.io import mmread
    from scipy.sparse import coo_array, tril

    source, text = contents.source, contents.text.decode()
    preamble = next(_PREAMBLE.finditer(text))[0]
    banner = preamble.lstrip().partition("\n")[0].lower()
    dense = "array" in banner
    symmetric = next(filter(banner.__contains__, ("skew-symmetric", "symmetric", "hermitian")), None)
    sizes = _SIZES.match(text, len(preamble))
    line = preamble.count("\n") + 1
    if not sizes or not (dense or sizes[3]):
        raise InputError(f"{source}, line {line}: give the numbers of rows, columns and entries here")
    nodes, entries = int(sizes[1]), int(sizes[3] or 0)
    if nodes != int(sizes[2]):
        raise InputError(f"{source} has {nodes:,} rows and {int(sizes[2]):,} columns; give a square matrix")
    check_claim(source, nodes, entries)
    # SciPy reads a number up to the first letter that it does not know, such as Fortran's exponent D.
    body = text[sizes.end() :].lower().replace("d", "e").replace("+", "")
    if (sound := next(_NUMBERS.finditer(body)).end()) < len(body):
        line += 1 + body.count("\n", 0, sound)
        raise InputError(f"{source}, line {line}: an entry is not a finite number such as 2.5; mend it")
    if (nodes * (nodes - 1) // 2 if dense else entries) > body.count("\n") + 1:
        raise InputError(f"{source} has fewer entries than line {line} says; download or export it again")

    # Network Repository's banners often say "pattern" of entries that have values, or the reverse.
    valued = dense or len(body[:1000].lstrip().partition("\n")[0].split()) > 2
    if options.weights is not False and not (valued and options.weights is True):
        mend = "give weights=True" if valued else "read it without weights"
        raise InputError(f"{source} has no weights{' by name' if valued else ''}; {mend}")
    field = "complex" if "complex" in banner else "real" if valued else "pattern"
    # Called general, a symmetric matrix comes back as it is listed, with each edge once.
    layout = f"array {field} {symmetric or 'general'}" if dense else f"coordinate {field} general"
    mended = (
        f"%%MatrixMarket matrix {layout}\n" + "%\n" * (line - 2) + f"{sizes[0].strip()}\n{body.rstrip()}\n"
    )
    try:
        matrix = coo_array(mmread(io.BytesIO(mended.encode()), spmatrix=False))
    except (ValueError, OverflowError) as error:
        raise InputError(f"{source} is not valid Matrix Market: {str(error).rstrip('.')}; mend it") from None
    if dense and symmetric:
        matrix = tril(matrix, format="coo")
    values = abs(matrix.data) if field == "complex" else matrix.data
    if not np.isfinite(values).all():
        raise InputError(f"{source} has an entry that is not a finite number; mend or remove it")
    linked = values != 0
    return Listing(
        labels=range(1, nodes + 1),
        tails=matrix.row[linked],
        heads=matrix.col[linked],
        weights=values[linked] if options.weights else None,
        directed=False if symmetric else declared_by_matrix(matrix.row[linked], matrix.col[linked]),
    )
