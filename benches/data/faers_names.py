"""Made-up drugs as reporters would spell them, and reactions in made-up organ classes."""

import itertools

import numpy as np
import polars as pl
from numpy.typing import NDArray

# In the order of their frequency within each class. The grouping is not MedDRA's.
CLASSES = {
    "General": "Tiredness, Drug did not work, Pain, Fever, Feeling unwell, Swelling, Chills",
    "Gut": "Nausea, Diarrhoea, Vomiting, Stomach pain, Constipation, Gut bleeding, Dry mouth",
    "Nerves": "Headache, Dizziness, Sleepiness, Tremor, Seizure, Stroke, Numbness",
    "Skin": "Rash, Itching, Hives, Hair loss, Sweating, Blisters, Sensitivity to light",
    "Lungs": "Breathlessness, Cough, Wheezing, Lung clot, Nosebleed, Lung scarring, Hiccups",
    "Mind": "Anxiety, Sleeplessness, Low mood, Confusion, Agitation, Nightmares, Mania",
    "Heart": "Palpitations, Fainting, Heart attack, Heart failure, Slow pulse, Angina, Long QT",
    "Muscles": "Joint pain, Muscle pain, Back pain, Cramp, Fracture, Torn tendon, Stiffness",
    "Liver": "Raised liver enzymes, Liver injury, Jaundice, Hepatitis, Liver failure, Gallstones, "
    "Fatty liver",
    "Blood": "Anaemia, Low platelets, Low white cells, Bruising, Vein clot, Haemolysis, Pallor",
    "Kidneys": "Kidney injury, Bloody urine, Retention, Kidney stone, Incontinence, Nephritis, "
    "Protein in urine",
    "Eyes": "Blurred vision, Dry eye, Eye pain, Cataract, Glaucoma, Double vision, Red eye",
}
ONSETS = ["b", "d", "f", "g", "k", "l", "m", "n", "p", "r", "s", "t", "v", "br", "tr", "cl"]
SYLLABLES = [onset + vowel for onset in ONSETS for vowel in "aeiou"]
ENDINGS = ["statin", "pril", "mab", "olol", "azole", "cillin", "oxetine", "sartan", "parin"]
SALTS = ["SODIUM", "HCL", "MESYLATE", "CALCIUM"]
# The common spellings of a drug, with their shares. The rest name a strength and a maker.
SHARES = [0.40, 0.36, 0.08, 0.06, 0.04, 0.01]
RARE_SPELLINGS = 150
SPELLINGS = len(SHARES) + RARE_SPELLINGS


def words(random: np.random.Generator, count: int, syllables: int) -> list[str]:
    drawn = random.choice(len(SYLLABLES) ** syllables, count, replace=False)
    places = [len(SYLLABLES) ** place for place in range(syllables)]
    return ["".join(SYLLABLES[n // place % len(SYLLABLES)] for place in places) for n in drawn]


def frequencies(kinds: int, offset: float) -> NDArray[np.float64]:
    """Few are common and most are rare."""
    weights = (offset + np.arange(kinds)) ** -1.25
    return np.asarray(weights / weights.sum(), dtype=np.float64)


def reactions(random: np.random.Generator, count: int) -> pl.DataFrame:
    """The commonest first, each with its class."""
    lists = [[(term, name) for term in terms.split(", ")] for name, terms in CLASSES.items()]
    rows = list(itertools.chain(*zip(*lists, strict=True)))
    further = words(random, max(0, count - len(rows)), 4)
    classes = itertools.cycle(CLASSES)
    rows += [(f"{word.capitalize()} disorder", next(classes)) for word in further]
    return pl.DataFrame(rows, schema=["term", "organ_class"], orient="row")


def drugs(random: np.random.Generator, count: int, planted: int) -> pl.DataFrame:
    """`SPELLINGS` rows for each ingredient, the commonest ingredient first."""
    endings = itertools.cycle(ENDINGS)
    generics = [(stem + next(endings)).upper() for stem in words(random, count, 3)]
    brands = [f"{stem}x".upper() for stem in words(random, count, 3)]
    generics[planted], brands[planted] = "ZELVATINIB", "ZELVIA"
    makers = [maker.upper() for maker in words(random, RARE_SPELLINGS, 2)]
    rows = []
    for at, (generic, brand) in enumerate(zip(generics, brands, strict=True)):
        common = [generic, brand, f"{generic} {SALTS[at % len(SALTS)]}", f"{generic}."]
        common += [f"{brand.capitalize()} ({generic.lower()})", generic[:4] + generic[5:]]
        rare = [f"{generic} {5 * (1 + n % 9)} MG {maker}" for n, maker in enumerate(makers)]
        rows += [(name, generic) for name in common + rare]
    return pl.DataFrame(rows, schema=["drugname", "prod_ai"], orient="row")


def spelling_shares() -> NDArray[np.float64]:
    return np.concatenate([SHARES, (1 - sum(SHARES)) * frequencies(RARE_SPELLINGS, 1)])
