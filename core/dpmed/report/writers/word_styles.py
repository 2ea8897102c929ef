"""The styles of a Word report. Changing one in Word changes every part that has it."""

from typing import Any

from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.shared import Pt, RGBColor

INK, ACCENT, ALARM, GREY = "1B1F24", "005A94", "B3261E", "4D555F"
TABLE_STYLE = "ReportTable"
# Name: size, bold, colour, space before, space after and whether it stays with what follows.
STYLES = {
    "Normal": (10, False, INK, 0, 6, False),
    "Title": (16, True, INK, 0, 4, True),
    "Authors": (10.5, False, INK, 0, 3, True),
    "Subtitle": (9, False, GREY, 0, 4, True),
    "Heading 1": (13, True, ACCENT, 14, 6, True),
    "Heading 2": (10.5, True, INK, 10, 3, True),
    "Caption": (9.5, True, INK, 4, 2, True),
    "Table Caption": (9.5, True, INK, 12, 1, True),
    "Table Arms": (8.5, False, GREY, 0, 3, True),
    "Table Text": (8.5, False, INK, 1.5, 1.5, False),
    "Table Number": (8.5, False, INK, 1.5, 1.5, False),
    "Note": (8, False, GREY, 2, 0, False),
    "Warning Note": (8, True, ALARM, 2, 0, True),
    "Picture": (10, False, INK, 12, 0, True),
    "Answer": (10, False, INK, 4, 6, False),
    "Warning": (9, False, INK, 3, 7, False),
    "List Bullet": (10, False, INK, 0, 4, False),
    "Reference": (8, False, INK, 0, 3, False),
    "toc 1": (9, False, ACCENT, 0, 0, False),
    "Header": (8.5, True, ALARM, 0, 0, False),
    "Footer": (8, False, GREY, 0, 0, False),
}
PANELS = {"Answer": (ACCENT, "EEF5FA"), "Warning": (ALARM, "FCF0EF")}


def element(xml: str) -> Any:
    """From XML whose first tag has no attributes before the namespace is put in."""
    tag = xml[: min(at for at in (xml.find(" "), xml.find(">")) if at > 0)]
    return parse_xml(xml.replace(tag, f"{tag} {nsdecls('w')}", 1))


def _rule(side: str, eighths: int) -> str:
    return f'<w:{side} w:val="single" w:sz="{eighths}" w:space="0" w:color="{INK}"/>'


def _table_style() -> Any:
    margins = "".join(f'<w:{side} w:w="70" w:type="dxa"/>' for side in ("left", "right"))
    return element(
        f'<w:style w:type="table" w:customStyle="1" w:styleId="{TABLE_STYLE}"><w:name w:val="Report Table"/>'
        f"<w:tblPr><w:tblBorders>{_rule('top', 8)}{_rule('bottom', 8)}</w:tblBorders>"
        f"<w:tblCellMar>{margins}</w:tblCellMar></w:tblPr>"
        f'<w:tblStylePr w:type="firstRow"><w:tcPr><w:tcBorders>{_rule("bottom", 4)}</w:tcBorders>'
        '<w:vAlign w:val="bottom"/></w:tcPr></w:tblStylePr></w:style>'
    )


def add_styles(styles: Any) -> None:
    normal = styles["Normal"]
    for name, (size, bold, colour, before, after, sticky) in STYLES.items():
        style = styles[name] if name in styles else styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
        # The starting file's theme fonts and rules would override ours.
        for old in style.element.xpath("w:rPr | w:pPr/w:pBdr | w:pPr/w:tabs | w:pPr/w:contextualSpacing"):
            old.getparent().remove(old)
        if name != "Normal":
            style.base_style = normal
        if name in PANELS:
            edge, ground = PANELS[name]
            border = f'<w:pBdr><w:left w:val="single" w:sz="18" w:space="6" w:color="{edge}"/></w:pBdr>'
            for xml in (border, f'<w:shd w:val="clear" w:color="auto" w:fill="{ground}"/>'):
                style.element.get_or_add_pPr().append(element(xml))
            style.paragraph_format.left_indent = Pt(8)
        font, spacing = style.font, style.paragraph_format
        font.name = "Arial"
        font.size, font.bold, font.color.rgb = Pt(size), bold, RGBColor.from_string(colour)
        spacing.space_before, spacing.space_after, spacing.keep_with_next = Pt(before), Pt(after), sticky
        spacing.line_spacing = 1.1 if size == 10 and name != "Picture" else 1.0
    styles["Table Number"].paragraph_format.alignment = WD_ALIGN_PARAGRAPH.RIGHT
    styles["Reference"].paragraph_format.left_indent = Pt(14)
    styles["Reference"].paragraph_format.first_line_indent = Pt(-14)
    styles.element.append(_table_style())
