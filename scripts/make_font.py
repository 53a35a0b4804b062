"""Cut the maths font that every report embeds from STIX Two Math 2.12 (SIL Open Font License 1.1).

pip install fonttools brotli
npm pack @fontsource/stix-two-math && tar xzf fontsource-stix-two-math-*.tgz
python scripts/make_font.py package/files/stix-two-math-latin-400-normal.woff2
"""

import sys
from pathlib import Path

from fontTools import subset

OUTPUT = Path(__file__).resolve().parents[1] / "nnlab/runner/template/math.woff2"
# Latin, accents, Greek, punctuation, arrows, operators, bracket pieces and the usual maths alphabets.
CHARACTERS = (
    "20-7E,A0-FF,131,237,2C6-2DD,300-332,391-3F5,2010-2064,20D7,2102-2134,2190-21D5,21A6,2200-22F1,2308-230B,"
    "239B-23AD,23DC-23DF,27E8-27E9,27F5-27FC,1D400-1D4B5,1D538-1D550,1D6A8-1D755,1D7CE-1D7D9"
)

if __name__ == "__main__":
    options = ["--flavor=woff2", "--layout-features=ssty,dtls,flac", "--no-hinting", "--name-IDs=*"]
    subset.main([sys.argv[1], f"--unicodes={CHARACTERS}", f"--output-file={OUTPUT}", *options])
