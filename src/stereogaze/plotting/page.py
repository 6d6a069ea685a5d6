"""The dimensions of IEEEtran's page, rounded down so that a figure needs no scaling."""

PAGE_WIDTH_IN = 7.13
COLUMN_WIDTH_IN = 3.48
