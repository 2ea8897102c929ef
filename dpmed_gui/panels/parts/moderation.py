"""The effects along a moderator, and which link carries their change."""

from PySide6.QtWidgets import QWidget

from dpmed.analysis.fit import Fit
from dpmed.analysis.fitted import Fitted
from dpmed.report import figures, tables
from dpmed.report.path_sentences import moderation_sentence
from dpmed_gui.panels.parts.outputs import FigureCard, Sentence, TableCard, about_whom
from dpmed_gui.widgets.layouts import column
from dpmed_gui.widgets.surfaces import Card
from dpmed_gui.widgets.theme import PAD
from dpmed_gui.workspace import Workspace


def _moderation_in_words(result: Fitted, fit: Fit) -> str:
    return about_whom(result, fit) + (moderation_sentence(fit) or "The moderator is the same for everyone here.")


class ModerationView(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.sentence = Sentence(_moderation_in_words, "lead")
        self.figure = FigureCard(workspace, lambda result, fit: figures.moderation_figure(fit))
        self.table = TableCard(workspace, tables.moderation_table)
        self.links = FigureCard(workspace, lambda result, fit: figures.moderated_links_figure(fit))
        self.change = TableCard(workspace, tables.moderation_change_table)
        self.setLayout(column(Card("", self.sentence), self.figure, self.table, self.links, self.change, gap=PAD))
