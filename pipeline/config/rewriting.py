"""Changing values in a YAML file and nothing else: comments, quotes, indents and line ends stay as typed.

Loading and dumping cannot do that. Even libraries that keep comments tie each to the value before it, and
lose or misplace it when that value is removed or followed by a new one. So the text itself is edited.
"""

import codecs
import re
from typing import Any

import yaml
from yaml import MappingNode, Node, ScalarNode, SequenceNode

from pipeline.config.document import Document, TooLargeError
from pipeline.config.yaml_text import after_dash, after_key, flow, name, pairs
from pipeline.errors import UsageError

_ENCODINGS = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
_REST_OF_LINE = re.compile(r"[^\r\n]*")


def rewritten(document: Document, data: dict[str, Any]) -> Document:
    """The document as it is once it holds `data`, whose scalars are text. Nothing is written."""
    encoding = _ENCODINGS.get(document.content[:2], "utf-8")
    try:
        text = _Edits(document.content.decode(encoding)).made(document.data, data)
        if (result := Document(document.path, text.encode(encoding))).data == data:
            return result
    except TooLargeError:
        raise UsageError(f"These shapes would make {document.path} too large. Draw fewer corners.") from None
    except (UsageError, yaml.YAMLError):
        pass
    raise UsageError(
        f"{document.path} cannot take this change without altering something else, as happens where a YAML "
        "anchor (&name) shares a shape, or where there are tabs. Edit the file by hand."
    )


class _Loader(yaml.BaseLoader):
    def compose_node(self, parent: Node | None, index: Any) -> Any:
        """An alias is a value at its own place in the text, so that it is replaced and not its anchor."""
        if not self.check_event(yaml.AliasEvent):
            return super().compose_node(parent, index)
        alias = self.get_event()
        return ScalarNode("alias", alias.anchor, alias.start_mark, alias.end_mark)


class _Edits:
    def __init__(self, text: str) -> None:
        self._text = text
        self._newline = "\r\n" if "\r\n" in text else "\n"
        self._edits: list[tuple[int, int, str]] = []
        bare = list(text)
        for token in yaml.scan(text, _Loader):
            if isinstance(token, yaml.ScalarToken) and token.start_mark and token.end_mark:
                start, end = token.start_mark.index, token.end_mark.index
                bare[start:end] = "x" * (end - start)
        self._bare = "".join(bare)
        """Here a # can only begin a comment."""

    def made(self, old: dict[str, Any], new: dict[str, Any]) -> str:
        text = self._text
        root = yaml.compose(text, _Loader)
        if not isinstance(root, MappingNode):
            self._edits.append((len(text), len(text), f"\n{pairs(new, 0)}\n"))
        elif not self._change(root, old, new):
            self._replace(root.start_mark.index, _end(root), flow(new))
        parts, done = [], 0
        for start, end, typed in sorted(self._edits, key=lambda edit: edit[:2]):
            parts += [text[done:start], typed.replace("\n", self._newline)]
            done = max(done, end)
        return "".join([*parts, text[done:]])

    def _change(self, node: Node, old: Any, new: Any) -> bool:
        """Edits inside the node. False if it has to be replaced whole."""
        if old == new:
            return True
        if isinstance(node, MappingNode) and isinstance(new, dict) and new:
            return self._change_mapping(node, old, new)
        if isinstance(node, SequenceNode) and isinstance(new, list):
            return self._change_list(node, old, new)
        return False

    def _change_mapping(self, node: MappingNode, old: dict[str, Any], new: dict[str, Any]) -> bool:
        written = {key.value: (key, value) for key, value in node.value}
        gone = [key for key in old if key not in new and key in written]
        added = [key for key in new if key not in written and new[key] != old.get(key)]
        # A key that takes another's place is that key renamed, and keeps its comments.
        renamed = {was: key for was, key in zip(old, new, strict=False) if was in gone and key in added}
        gone, added = [k for k in gone if k not in renamed], [k for k in added if k not in renamed.values()]
        if node.flow_style and (gone or added):
            return False
        for was, (key, value) in written.items():
            if was in gone:
                self._remove(key.start_mark.index, _end(value))
            elif (now := renamed.get(was, was)) in new:
                if now != was:
                    self._replace(key.start_mark.index, key.end_mark.index, name(now))
                if not self._change(value, old.get(was), new[now]):
                    self._put(node, key, value, new[now])
        column = node.value[0][0].start_mark.column if added else 0
        for key in added:
            self._append(node, column, "\n" * (column == 0) + pairs({key: new[key]}, column))
        return True

    def _put(self, parent: MappingNode, key: Node, value: Node, new: Any) -> None:
        typed = f" {flow(new)}" if parent.flow_style else after_key(new, key.start_mark.column)
        self._replace(key.end_mark.index, _end(value), f":{typed}")

    def _change_list(self, node: SequenceNode, old: list[Any], new: list[Any]) -> bool:
        if len(new) < len(old) or (node.flow_style and len(new) > len(old)):
            return False
        for item, before, after in zip(node.value, old, new, strict=False):
            if not self._change(item, before, after):
                typed = flow(after) if node.flow_style else after_dash(after, item.start_mark.column)
                self._replace(item.start_mark.index, _end(item), typed)
        for value in new[len(old) :]:
            dash = self._bare.rindex("-", 0, node.value[0].start_mark.index)
            column = dash - self._line_start(dash)
            self._append(node, column, f"- {after_dash(value, column + 2)}")
        return True

    def _append(self, node: Node, column: int, typed: str) -> None:
        """After the last entry, and after the comments that are indented under it."""
        at = self._line_end(_end(node))
        under = re.compile(rf"(\r?\n {{{column + 1},}}#[^\r\n]*)*").match(self._text, at)
        assert under is not None
        self._edits.append((under.end(), under.end(), f"\n{' ' * column}{typed}"))

    def _remove(self, start: int, end: int) -> None:
        line_start, line_end = self._line_start(start), self._line_end(end)
        if self._text[line_start:start].strip() or not line_start:
            self._replace(start, end, "")
        else:
            comments = self._comments(start, line_end, start - line_start)
            self._edits.append((line_start, line_end + len(self._newline), comments))

    def _replace(self, start: int, end: int, typed: str) -> None:
        line_start = self._line_start(start)
        indent = len(head := self._text[line_start:start]) - len(head.lstrip(" "))
        self._edits += [(line_start, line_start, self._comments(start, end, indent)), (start, end, typed)]

    def _comments(self, start: int, end: int, indent: int) -> str:
        """Those in a span that is to go, as lines of their own."""
        return "".join(
            f"{' ' * indent}{found}\n" for found in re.findall(r"#[^\r\n]*", self._bare[start:end])
        )

    def _line_start(self, index: int) -> int:
        return self._text.rfind("\n", 0, index) + 1 or int(self._text.startswith("\ufeff"))

    def _line_end(self, index: int) -> int:
        if self._text[index - 1 : index] == "\n":  # A block of text takes its line's end with it.
            return index - len(self._newline)
        rest = _REST_OF_LINE.match(self._text, index)
        assert rest is not None
        return rest.end()


def _end(node: Node) -> int:
    """A block's own mark lies at whatever follows it, past any comments."""
    if isinstance(node, MappingNode | SequenceNode) and not node.flow_style:
        last = node.value[-1]
        return _end(last[1] if isinstance(node, MappingNode) else last)
    return node.end_mark.index
