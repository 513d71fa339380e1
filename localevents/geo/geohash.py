"""Geohash cells: as integers for kernels, and as the usual names for people and MQTT topics."""

import pygeohash

from localevents.compiled import helper


def name(lat: float, lon: float, length: int) -> str:
    return pygeohash.encode(lat, lon, length)


@helper
def row_of(lat: float, bits: int) -> int:
    """Which of the 2**bits bands of latitude holds `lat`. There is nothing beyond the poles."""
    return max(0, min((1 << bits) - 1, int((lat + 90.0) / 180.0 * (1 << bits))))


@helper
def column_of(lon: float, bits: int) -> int:
    """Which of the 2**bits bands of longitude holds `lon`. The last band is followed by the first."""
    return int((lon + 540.0) / 360.0 * (1 << bits)) & ((1 << bits) - 1)


@helper
def cell_at(row: int, column: int, bits: int) -> int:
    """One integer for a cell, different at each size. With 5, 10 or 15 bits it is a geohash of 2, 4 or 6 letters."""
    return (((1 << bits) | row) << bits) | (column & ((1 << bits) - 1))


@helper
def cell_of(lat: float, lon: float, bits: int) -> int:
    return cell_at(row_of(lat, bits), column_of(lon, bits), bits)
