"""What a mapping can name: the tables, their fields, and each field's units and codes."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from nhmodel.breast.cohort.cohort import SCREEN, SYMPTOMATIC
from nhmodel.breast.cohort.registry.units import (
    DATE_UNITS,
    DURATION_UNITS,
    MM_PER_UNIT,
    NODE_STATUS,
    T_CATEGORY,
)
from nhmodel.breast.cohort.words import UNNAMED
from nhmodel.breast.model.patient import DIAMETER_RANGE_MM
from nhmodel.breast.model.treatment import DRUGS
from nhmodel.tables.cells import YES_NO
from nhmodel.tables.mapping import MISSING

Role = Literal["patients", "visits", "dispensings", "deaths"]
ROLES: dict[Role, str] = {
    "patients": "Patients",
    "dispensings": "Dispensings",
    "deaths": "Deaths",
    "visits": "Screening visits",
}

CLASS_LIMITS = ("diameter_min_mm", "diameter_max_mm")
DEATH_COLUMNS = ("death_years", "death")
EMPTY_CELL, AS_WRITTEN = "empty", "as written"  # what else a code among numbers or dates may mean
ANOTHER_DRUG = "another drug"
DRUG_MEANINGS = {drug: at for at, drug in enumerate(DRUGS)} | {UNNAMED: -1, ANOTHER_DRUG: -2}


@dataclass(frozen=True)
class Field:
    """Something that a column can hold.

    A header that is the field's name or one of `names`, with days for date or not, needs no mapping.
    `aliases` are patterns for a `header_key`, best first, that only lead to a proposal. `meanings` are what
    a code may stand for, with the number kept for each, and `words` the codes that need no question. The
    header `last_resort` needs no mapping either, but yields to a better one.
    """

    label: str
    kind: Literal["id", "text", "number", "size", "time", "times", "code"]
    aliases: tuple[str, ...] = ()
    names: tuple[str, ...] = ()
    units: tuple[str, ...] = ()
    limits: tuple[float, float] = (0, 0)
    meanings: Mapping[str, float] = field(default_factory=dict)
    words: Mapping[str, str] = field(default_factory=dict)
    last_resort: str = ""

    @property
    def code_meanings(self) -> tuple[str, ...]:
        """All that a mapping may say of a code."""
        return (*self.meanings, MISSING) if self.meanings else (MISSING, EMPTY_CELL, AS_WRITTEN)


def _words(**meanings: str) -> dict[str, str]:
    return {word: meaning for meaning, words in meanings.items() for word in words.split(",")}


def _flag(label: str, *aliases: str, yes: str = "yes", no: str = "no") -> Field:
    words = {word: "yes" if value else "no" for word, value in YES_NO.items()} | _words(yes=yes, no=no)
    return Field(label, "code", aliases, meanings={"yes": 1, "no": 0}, words=words)


def _event(label: str, event: str, *aliases: str) -> Field:
    when = "(date|dat|datum|dt|days|months|years|time)"
    patterns = (rf"({event}) ?{when}", rf"{when} ?(of |to |until )?({event})", *aliases)
    return Field(label, "time", patterns, units=(*DATE_UNITS, *DURATION_UNITS))


_UNIT = r"( (in )?(mm|cm|years?|yrs?|months?|weeks|days?))?"
_SPREAD = "((distant |first )?(metastasis|metastases?|metastas|met|mets|relapse|recurrence)|fjarrmet(astas)?)"
_ENTRY = "(study )?(entry|enroll?ment|recruitment)"
_FREE = "(distant )?(relapse|recurrence|metastasis) free"
_THERAPY = "(therapy|treatment|(endocrine|hormone|hormonal)( therapy| treatment)?)"
_POSITIVE = "+,pos,positive,positiv,positief,positif,positivo"
_NEGATIVE = "-,neg,negative,negativ,negatief,négatif,negativo"
_POSITIVE_N_CATEGORIES = ("1", "1mi", "1a", "1b", "1c", "2", "2a", "2b", "3", "3a", "3b", "3c")
_ID = Field(
    "Patient id",
    "id",
    (
        "lopnr|(patient|pat|person|subject|case|metabric|bcac) ?(id|no|nr|number)",
        "patient|pid|key nkr|(study|record) id|u?subjid",
    ),
)
_SPAN = (*DURATION_UNITS, *DATE_UNITS)
_WHEN = (*DATE_UNITS, "days", "months", "years")
_DIAGNOSED = (
    "a diag dat|incdat|(diagnos(is|e)?|diag|dx|incidentie) ?(date|dat|datum)",
    "date ?(of )?(diagnosis|diag|dx)|diagnosed",
)
_DEATH = {
    "death_date": _event("Date of death", "death|died|dod|overlijden", "dodsdat|dod"),
    "death_cause": Field("Cause of death", "text", ("cause of death|ulorsak|cod|cod to site recode|cause",)),
    "breast_cancer_death": _flag("Breast cancer death status", "(br|bc|breast) ?death|died of breast cancer"),
}

COVARIATES = {
    "age": Field(
        "Age",
        "number",
        (f"age( at)?( ?diag(nosis)?| dx)?{_UNIT}|a pat alder|leeft(ijd)?", "age recode with single ages.*"),
        limits=(10, 120),
    ),
    "nodes": Field(
        "Positive nodes",
        "number",
        ("nodes|ln|(regional |lymph )?nodes (examined )?positive.*|positive (lymph )?nodes",),
        units=("count", *NODE_STATUS),
        limits=(0, 90),
    ),
    "node_positive": _flag(
        "Node-positive",
        "(lymph )?nod(e|al) status",
        "pn( ?(stage|category))?",
        yes=",".join([_POSITIVE, "n+", *(p + n for p in ("n", "pn") for n in _POSITIVE_N_CATEGORIES)]),
        no=f"{_NEGATIVE},n-,n0,pn0",
    ),
    "grade": Field(
        "Grade",
        "code",
        (
            "((tumou?r|(neoplasm )?histologic(al)?) )?grade|nhg|(a|op) pad nhg( varde)?|graad",
            r"grade thru \d+",
        ),
        meanings={"1": 1, "2": 2, "3": 3},
        words=_words(**{"1": "1,i,g1,grade 1", "2": "2,ii,g2,grade 2", "3": "3,iii,g3,grade 3"}),
    ),
    "er": Field(
        "Oestrogen receptor",
        "code",
        ("er( status)?|o?estrogen receptor( status)?|(a|op) pad er( varde)?", "er status recode.*"),
        meanings={"positive": 1, "negative": 0},
        words=_words(positive=f"1,er+,yes,true,{_POSITIVE}", negative=f"0,er-,no,false,{_NEGATIVE}"),
    ),
    "radiotherapy": _flag("Radiotherapy", "radio ?therapy|rt"),
    "hormone_therapy": _flag("Hormone therapy", "(hormone|hormonal|endocrine) ?therapy"),
    "chemotherapy": _flag("Chemotherapy", "chemo( ?therapy)?"),
    "since_2000": _flag("Diagnosed in 2000 or later"),
}

# A registry gives dated events in place of a follow-up time.
EVENTS = {
    "metastasis_date": _event("Date of metastasis", _SPREAD),
    "last_contact_date": _event(
        "End of follow-up",
        "last (contact|seen|follow ?up|status|visit)|end of follow ?up|follow ?up end|censor(ing)?",
        "last contact|end of follow ?up|vit stat int",
    ),
    **_DEATH,
    "contralateral_date": _event("Date of contralateral cancer", "contralateral( cancer)?|cbc"),
    "emigration_date": _event("Date of emigration", "emigration|emigrated|utvandring"),
    "local_recurrence_date": _event("Date of local recurrence", "local (recurrence|relapse)"),
    "local_recurrence": _flag("Local recurrence status", "local (recurrence|relapse)"),
}

FIELDS: dict[Role, dict[str, Field]] = {
    "patients": {
        "id": _ID,
        "diameter_mm": Field(
            "Tumour size",
            "size",
            (
                f"((invasive |primary )?tumou?r ?)?(diameter|size){_UNIT}|op pad invstl|tumorgrootte{_UNIT}",
                "(cs |eod )?tumou?r size.*",
                f"(size|diameter) ?(class|group|cat(egory)?){_UNIT}",
                "[pc]?t ?(stage|category|class)|pt",
            ),
            units=(*MM_PER_UNIT, T_CATEGORY),
            last_resort="size_class",
        ),
        "diameter_min_mm": Field(
            "Lower limit of the size class",
            "number",
            (f"(size|diameter) (min|low(er)?|from){_UNIT}",),
            limits=DIAMETER_RANGE_MM,
        ),
        "diameter_max_mm": Field(
            "Upper limit of the size class",
            "size",
            (f"(size|diameter) (max|high|upper|to){_UNIT}",),
            units=tuple(MM_PER_UNIT),
        ),
        "followup_years": Field(
            "Time to metastasis or censoring",
            "time",
            (
                f"(follow ?up|fu)( ?time)?{_UNIT}|(tdr|dmfs|drfs|mfs)( \\d+| time)?{_UNIT}",
                f"{_FREE} (status |survival |time )?(years|months|days)",
                f"rfs (time|months|days|years)|(time|duration){_UNIT}|years|months|days",
                "aval",
            ),
            units=_SPAN,
        ),
        "metastasis": _flag(
            "Metastasis status",
            f"{_SPREAD}( status| event)?|dr( \\d+)?|(dmfs|drfs|mfs) (event|status)",
            f"{_FREE} status|rfs (event|status)",
            "event|status|cnsr",
            yes="metastasis,event,recurred,relapsed,relapse,recurrence",
            no="censored,no event,not recurred,no relapse,no recurrence,no metastasis,none",
        ),
        "detection": Field(
            "Detection mode",
            "code",
            (
                "(mode of )?detection( mode| method| screen)?|screen(ing)? ?detected",
                "a diag screening( varde)?|mode",
            ),
            meanings={"screen": SCREEN, "symptomatic": SYMPTOMATIC},
            words=_words(
                screen="screen,screening,screen-detected,screen detected,screen_detected,mammography",
                symptomatic="symptomatic,symptoms,symptom,clinical,clinically detected,interval",
            ),
        ),
        "screens_years_before": Field(
            "Negative screens before diagnosis",
            "times",
            (f"(negative |earlier |previous )?screens{_UNIT}( before)?",),
            units=DURATION_UNITS,
        ),
        "therapy_start_years": Field(
            "Therapy start",
            "times",
            (f"{_THERAPY} start( date)?{_UNIT}",),
            units=_SPAN,
        ),
        "therapy_stop_years": Field(
            "Therapy stop",
            "times",
            (f"{_THERAPY} (stop|end)( date)?{_UNIT}",),
            units=_SPAN,
        ),
        "therapy_drug": Field(
            "Therapy drug", "text", ("(endocrine |hormone |therapy )drug",), meanings=DRUG_MEANINGS
        ),
        "entry_years": Field(
            "Time of entry into the study",
            "time",
            (f"{_ENTRY}( time| date)?{_UNIT}|(date|time|years|months|days) (of|to) {_ENTRY}",),
            units=_SPAN,
        ),
        "case_weight": Field(
            "Case weight", "number", ("(sampling|sample|survey) weights?|case weights|ipw",)
        ),
        "death_years": Field(
            "Time to death or last contact",
            "time",
            (f"(os|overall survival)( time)?{_UNIT}|d ?time|death time",),
            units=_SPAN,
        ),
        "death": _flag(
            "Death of any cause",
            "(os|overall survival) (status|event)|dead|died|vital status",
            yes="dead,died,deceased,death",
            no="alive,living,censored",
        ),
        "diagnosis_date": Field("Date of diagnosis", "time", _DIAGNOSED, units=DATE_UNITS),
        "diagnosis_year": Field(
            "Year of diagnosis",
            "number",
            ("(diagnosis|diag|dx) ?(year|yr)|(year|yr) ?(of )?(diagnosis|diag|dx)|yydx|incjr", *_DIAGNOSED),
            ("year_of_diagnosis", "diagnosis_date", "date_of_diagnosis"),
            last_resort="year",
        ),
        **EVENTS,
        **COVARIATES,
    },
    "dispensings": {
        "id": _ID,
        "time": Field(
            "Date of collection",
            "time",
            ("edatum|(dispensing|dispensed|dispense|collection|fill) ?(date|days)?", "date|datum|days.*"),
            ("dispensing_date",),
            _WHEN,
        ),
        "drug": Field(
            "Drug code",
            "text",
            ("atc( ?code| kod)?", "drug( code| name)?|substance|medication|(product|brand)( name)?|produkt"),
            ("atc",),
            meanings=DRUG_MEANINGS,
        ),
        "quantity": Field(
            "Number of packages", "number", ("a?antal|packages|packs|qty",), ("packages",), limits=(-1e6, 1e6)
        ),
    },
    "deaths": {"id": _ID, **_DEATH},
    "visits": {
        "id": _ID,
        "time": Field(
            "Date of visit",
            "time",
            (
                "(visit|screen|screening|mammogram|mammography|exam) ?(date|dat|datum|days.*)",
                "date|datum|days.*",
            ),
            ("visit_date",),
            (*_WHEN, "days before", "months before", "years before"),
        ),
    },
}


LIST_COLUMNS = ("screens_years_before", "therapy_start_years", "therapy_stop_years")
STANDARD_COLUMNS = (  # under whose names no other column is kept
    *("id", "diameter_mm", *CLASS_LIMITS, "followup_years", "metastasis", "detection"),
    *(*LIST_COLUMNS, "entry_years", "case_weight"),
)
PAIRS = (CLASS_LIMITS, DEATH_COLUMNS)  # of which neither is read without the other
