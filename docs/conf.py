"""Settings for Sphinx; `make docs` builds the site."""

import re

project = "kernfold"
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
html_theme = "furo"
html_show_copyright = False
default_role = "code"
myst_heading_anchors = 3
autodoc_typehints = "none"
autodoc_preserve_defaults = True
autodoc_default_options = {
    "exclude-members": ",".join(
        f"set_{method}_request"
        for method in ["fit", "predict", "predict_proba", "score", "transform", "inverse_transform"]
    ),
}
napoleon_use_ivar = True


def quote_attributes(app, what, name, value, options, lines):
    """A bare name such as n_iter_ would be read as a link."""
    bare = re.compile(r"(?<![`\w])([a-zA-Z]\w*_)(?![`\w])")
    lines[:] = [line if ">>>" in line else bare.sub(r"`\1`", line) for line in lines]


def unlink_inherited(app, env, node, text):
    """Docstrings inherited from scikit-learn link to its own manual."""
    return text if "sklearn." in (node.source or "") else None


def setup(app):
    app.connect("autodoc-process-docstring", quote_attributes, priority=900)
    app.connect("missing-reference", unlink_inherited)
