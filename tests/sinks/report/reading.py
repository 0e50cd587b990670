"""A report, taken apart."""

import base64
import csv
import io
from html.parser import HTMLParser


class Report(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.html, self.elements, self.texts = html, [], []
        self.feed(html.replace("\N{NO-BREAK SPACE}", " "))

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.texts.append(data)

    def __contains__(self, text):
        return any(text in each for each in self.texts)

    def all(self, tag):
        return [attributes for name, attributes in self.elements if name == tag]

    def figure(self, name):
        return self.texts[self.texts.index(name) + 1]

    def download(self, name):
        [link] = [link for link in self.all("a") if link.get("download") == name]
        return content(link["href"])

    def table(self, name):
        return list(csv.DictReader(io.StringIO(self.download(name).decode("utf-8-sig"), newline="")))


def content(address):
    return base64.b64decode(address.partition(",")[2])
