"""Observing logs, recognised by their content.

- Rubin's OpSim files: a visit that is listed for several proposals counts once.
- Rubin's on-sky visits: rows by detector become one visit of median depth.
- DR2's `observing_logs.parquet` and IRSA's exposure table: each quadrant has its own depth.
- SNANA's SIMLIBs: each `LIBID` is an equally likely sight line, and the area is `SOLID_ANGLE` or
  `survey.area`.
- skysurvey's `survey.data` and simsurvey's `plan.pointings`, saved as tables. Give a skysurvey plan
  by quadrant an `expid` column, since its times are good only to 1/256 d.
- Plain tables, with a time, a band, `ra` and `dec` or a ZTF `field`, and a depth as `depth`,
  `maglim`, `m5` or `skynoise` with `zp`. An optional `rotation` is the camera's y axis, east of
  north.
"""

from eexsim.surveys.readers.files import read_log

__all__ = ["read_log"]
