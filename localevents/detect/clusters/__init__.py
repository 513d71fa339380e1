"""Judges a group of posts that someone else has clustered, with no history: is it an event, and of what kind?"""
