"""Writes made-up results in the layouts of Ibex and PCIbex."""

START = ["Results reception time", "MD5 hash of participant's IP address", "Controller name"]
START += ["Order number of item", "Inner element number", "Label", "Latin Square Group"]
ELEMENT = ["PennElementType", "PennElementName", "Parameter", "Value", "EventTime"]
DASHED = ["Reading time", "Newline?", "Sentence (or sentence MD5)"]
QUESTION = ["Question (NULL if none)", "Answer", "Whether or not answer was correct (NULL if N/A)"]
QUESTION += ["Time taken to answer"]


def block(names, lines):
    """Lines of cells, under the comments that name their columns."""
    comments = [f"# {number}. {name}." for number, name in enumerate(names, 1)]
    rows = [",".join(str(cell).replace(",", "%2C") for cell in line) for line in lines]
    return ["#", "# Columns below this comment are as follows:", *comments, *rows]


def ibex_trial(sender, item, words, times, marks=()):
    """A DashedSentence, and a Question for each mark. `sender` is a time and a hash."""
    sentence = [
        [*sender, "DashedSentence", item + 4, 0, "a", item, number, word, time, 0, "md5"]
        for number, (word, time) in enumerate(zip(words, times, strict=True), 1)
    ]
    lines = block([*START, "Word number", "Word", *DASHED], sentence)
    questions = [[*sender, "Question", item + 4, 1, "a", item, "Q?", "Yes", m, 900] for m in marks]
    return lines + block([*START, *QUESTION], questions)


def pcibex_trial(sender, item, words, times, logged, elements=()):
    """The same in PCIbex. Each further element is its type, name, parameter and value."""
    start, names = [*sender, "PennController", item + 4, 0, "a", item], [*START, *ELEMENT, *logged]
    sentence = [
        [
            *start,
            "Controller-DashedSentence",
            "D",
            n,
            word,
            1,
            *logged.values(),
            time,
            0,
            "md5",
            "x",
        ]
        for n, (word, time) in enumerate(zip(words, times, strict=True), 1)
    ]
    others = [[*start, *element, 1, *logged.values(), "NULL"] for element in elements]
    return block([*names, *DASHED, "Comments"], sentence) + block([*names, "Comments"], others)
