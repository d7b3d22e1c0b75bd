"""The Fit view: its choices of covariates and options, its further analyses, and its command."""

from dashboard.views.researchers.fit.view import FitView as FitView
