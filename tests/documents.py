"""Small documents of each format, made by hand."""

import io
import zipfile

OOXML = "http://schemas.openxmlformats.org"
DC = 'xmlns:dc="http://purl.org/dc/elements/1.1/"'


def pdf(*lines, link="", title="", trailer=""):
    """`link` covers the first line."""
    shown = " ".join(f"({line}) Tj 0 -14 Td" for line in lines)
    stream = f"BT /F1 12 Tf 72 720 Td {shown} ET"
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        "<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents 4 0 R"
        "/Resources<</Font<</F1<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
        f"/Annots[<</Subtype/Link/Rect[70 718 600 732]/A<</S/URI/URI({link})>>>>]>>",
        f"<</Length {len(stream)}>>\nstream\n{stream}\nendstream",
        f"<</Title({title})>>",
    ]
    file, table = "%PDF-1.4\n", "xref\n0 6\n0000000000 65535 f \n"
    for number, each in enumerate(objects, 1):
        table += f"{len(file):010} 00000 n \n"
        file += f"{number} 0 obj\n{each}\nendobj\n"
    ending = f"trailer\n<</Size 6/Root 1 0 R/Info 5 0 R{trailer}>>\nstartxref\n{len(file)}\n%%EOF\n"
    return (file + table + ending).encode()


def zipped(parts):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, content in parts.items():
            archive.writestr(
                name, content, zipfile.ZIP_STORED if name == "mimetype" else zipfile.ZIP_DEFLATED
            )
    return file.getvalue()


def docx(text, link="", title=""):
    def relations(kind, target, more=""):
        return (
            f'<Relationships xmlns="{OOXML}/package/2006/relationships"><Relationship Id="r" {more} '
            f'Type="{OOXML}/officeDocument/2006/relationships/{kind}" Target="{target}"/></Relationships>'
        )

    main = "application/vnd.openxmlformats-officedocument.wordprocessingml.document.main+xml"
    return zipped(
        {
            "[Content_Types].xml": f'<Types xmlns="{OOXML}/package/2006/content-types">'
            f'<Override PartName="/word/document.xml" ContentType="{main}"/></Types>',
            "_rels/.rels": relations("officeDocument", "word/document.xml"),
            "docProps/core.xml": f"<p {DC}><dc:title>{title}</dc:title></p>",
            "word/_rels/document.xml.rels": relations("hyperlink", link, 'TargetMode="External"'),
            "word/document.xml": f'<w:document xmlns:w="{OOXML}/wordprocessingml/2006/main" '
            f'xmlns:r="{OOXML}/officeDocument/2006/relationships"><w:body><w:p><w:hyperlink r:id="r">'
            f"<w:r><w:t>{text}</w:t></w:r></w:hyperlink></w:p></w:body></w:document>",
        }
    )


def odt(text, link="", title="", **more):
    return zipped(
        {
            "mimetype": "application/vnd.oasis.opendocument.text",
            "meta.xml": f"<m {DC}><dc:title>{title}</dc:title></m>",
            "content.xml": '<o:document-content xmlns:o="urn:o" xmlns:t="urn:t" xmlns:x="urn:x"><o:body><t:p>'
            f'<t:a x:href="{link}">{text.replace(" ", "<t:s/>")}</t:a><o:annotation>Unseen</o:annotation>'
            "</t:p></o:body></o:document-content>",
            **more,
        }
    )


def epub(text, link="", title="", **more):
    return zipped(
        {
            "mimetype": "application/epub+zip",
            "META-INF/container.xml": '<c xmlns="urn:c"><rootfile full-path="b/book.opf"/></c>',
            "b/book.opf": f'<p xmlns="urn:p" {DC}><dc:title>{title}</dc:title>'
            '<item id="c" href="one%201.xhtml"/><itemref idref="c"/></p>',
            "b/one 1.xhtml": f'<html><title/><body><script>x</script><p><a href="{link}">{text}</a>'
            '<a href="two.xhtml"/></p></body></html>',
            **more,
        }
    )
