"""Writes made-up results in the layouts of Ibex and PCIbex."""

FIRST_COLUMNS = [
    "Results reception time",
    "MD5 hash of participant's IP address",
    "Controller name",
    "Order number of item",
    "Inner element number",
    "Label",
    "Latin Square Group",
]
ELEMENT_COLUMNS = ["PennElementType", "PennElementName", "Parameter", "Value", "EventTime"]
TIME_COLUMNS = ["Reading time", "Newline?", "Sentence (or sentence MD5)"]
MAZE_COLUMNS = [
    "Word number",
    "Word",
    "Alternative",
    "Word on (0=left, 1=right)",
    "Correct",
    "Reading time to first answer",
    "Sentence",
    "Total time to correct answer",
]
QUESTION_COLUMNS = [
    "Question (NULL if none)",
    "Answer",
    "Whether or not answer was correct (NULL if N/A)",
    "Time taken to answer",
]


def block(columns, rows):
    """Return a line for each row of cells, under the comments that name their columns."""
    lines = ["#", "# Columns below this comment are as follows:"]
    lines += [f"# {number}. {column}." for number, column in enumerate(columns, 1)]
    for row in rows:
        lines.append(",".join(str(cell).replace(",", "%2C") for cell in row))
    return lines


def ibex_trial(sender, item, words, times, marks=()):
    """Return the lines of a DashedSentence, and of a Question for each mark.

    `sender` is a time and a hash.
    """
    word_rows = [
        [*sender, "DashedSentence", item + 4, 0, "a", item, number, word, time, 0, "md5"]
        for number, (word, time) in enumerate(zip(words, times, strict=True), 1)
    ]
    question_rows = [
        [*sender, "Question", item + 4, 1, "a", item, "Q?", "Yes", mark, 900] for mark in marks
    ]
    sentence = block([*FIRST_COLUMNS, "Word number", "Word", *TIME_COLUMNS], word_rows)
    return sentence + block([*FIRST_COLUMNS, *QUESTION_COLUMNS], question_rows)


def pcibex_trial(sender, item, words, times, logged, elements=()):
    """Return the lines of a trial in PCIbex, with the columns that the study has `logged`.

    Each further element is its type, name, parameter and value.
    """
    columns = [*FIRST_COLUMNS, *ELEMENT_COLUMNS, *logged]
    start = [*sender, "PennController", item + 4, 0, "a", item]
    word_rows = []
    for number, (word, time) in enumerate(zip(words, times, strict=True), 1):
        element = ["Controller-DashedSentence", "D", number, word]
        word_rows.append([*start, *element, 1, *logged.values(), time, 0, "md5", "x"])
    other_rows = [[*start, *element, 1, *logged.values(), "NULL"] for element in elements]
    sentence = block([*columns, *TIME_COLUMNS, "Comments"], word_rows)
    return sentence + block([*columns, "Comments"], other_rows)
