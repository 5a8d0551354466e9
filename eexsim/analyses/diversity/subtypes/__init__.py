"""Classifications, light-curve shapes, hosts and rates by subtype (Dimitriadis et al. 2025).

A catalogue's `subtype` is read as `normal`, `91T-like`, `91bg-like`, `03fg-like`, `Iax`, `Ia-CSM`,
`02es-like`, `18byg-like`, `other` or `untyped`, or a common synonym. Any other label is its own.

- `classify` reads votes of `snia`, `snia-norm`, `snia-91T`, `snia-91bg`, `snia-other`, `non-snia`
  or `unclear`. An `arbiter` decides, or else two `expert`s who agree, or else any three users.
  Otherwise the result is `needs arbiter`.
- `shapes` writes each band's peak and decline, and the colours, without correcting for host dust.
  `in_gr` and `in_gri` mark the paper's samples. `flag_peculiar` marks supernovae 3 sigma to the red
  or late side of the normal ones, which dust can also cause.
- `hosts` tests `host_logmass`, `host_colour`, `local_logmass`, `local_colour` and `d_dlr`. In two
  dimensions `p_value` comes from shuffles, and `p_approximate` from Fasano and Franceschini.
- `fractions` needs a sample that is equally complete for every subtype.
- `excess-rate` gives `r_x_wide` to quote. `r_x` takes the subtypes' errors as independent, and
  `r_x_if_correlated` as fully correlated.
"""
