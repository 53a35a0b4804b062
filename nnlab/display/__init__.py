"""Figures, equations, tables and sentences. All of them keep the user's text as text."""
