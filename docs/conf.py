"""Settings for Sphinx; `make docs` builds the site."""

project = "kernfold"
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
html_theme = "furo"
html_show_copyright = False
default_role = "code"
myst_heading_anchors = 3
autodoc_typehints = "none"
autodoc_preserve_defaults = True
autodoc_default_options = {
    "members": True,
    "inherited-members": "BaseEstimator,_SetOutputMixin,Kernel,tuple",
    "exclude-members": ",".join(
        f"set_{method}_request"
        for method in ["fit", "predict", "predict_proba", "score", "transform", "inverse_transform"]
    ),
}
napoleon_use_ivar = True
