"""Results published by Müller-Bravo et al. (2026), for the scripts that print ours beside them."""

from eexsim.infer import published

_STATUSES = ("input", "no_coverage", "no_first_detection", "no_early_data")
SELECTION = dict(zip(_STATUSES, published.REMAINING.values(), strict=True))
FLAGGED = published.FLAGGED_BY_METHOD

# Table 4, for windows of 1, 2, ... days.
WINDOWS = {"salt": "1 2 10 15 14", "pl": "1 4 8 7", "mpl": "4 27 61 66", "nd": "9 34 93 138"}

# Section 5.3: the lower limit, and the upper limits with the dd and ci methods.
LIMITS = {"all": "13 of 645", "norm": "2% 11% 27%", "91T": "11% 32% 13%", "03fg": "17% 17% 50%"}

TABLE_5 = {
    "ZTF18abfhryc": "pl mpl dd ci",
    "ZTF18abmwnov": "salt pl mpl nd ci",
    "ZTF18abspqsn": "salt pl",
    "ZTF18abtfvsk": "mpl nd dd ci",
    "ZTF18abxxssh": "salt pl mpl nd dd",
    "ZTF18acxyarg": "mpl nd",
    "ZTF18acybdar": "mpl nd dd ci",
    "ZTF19aawmqtd": "salt pl nd dd",
    "ZTF19aayfaum": "pl mpl ci",
    "ZTF19abqhikf": "mpl nd",
    "ZTF19aclofmz": "mpl nd ci",
    "ZTF20aahkgcz": "pl mpl ci",
    "ZTF20aajjxwc": "pl mpl dd",
    "ZTF20aaqpxtm": "salt mpl dd",
    "ZTF20aazquhc": "mpl nd",
    "ZTF20abeywdn": "mpl nd",
    "ZTF20abnrdse": "salt mpl nd dd",
}

# Candidates of earlier works that are in DR2, less the two that Table 5 has too.
TABLE_6 = {
    "ZTF18aavrwhu": "dd",
    "ZTF18aapqwyv": "",
    "ZTF18abcflnz": "ci",
    "ZTF18abckujq": "",
    "ZTF18abcrxoj": "",
    "ZTF18abgxvra": "",
    "ZTF18aaqqoqs": "dd",
    "ZTF18aayjvve": "",
    "ZTF18abdfazk": "",
    "ZTF18abdfwur": "ci",
    "ZTF18abpamut": "",
    "ZTF18aaqcozd": "",
    "ZTF18aaxsioa": "",
    "ZTF18aazsabq": "ci",
    "ZTF18abimsyv": "dd",
    "ZTF18abssuxz": "",
}
