; Upstream PLN's and PeTTaChainer's names for PeTTa, in place of those libraries.
; Import lib_thrml first.
!(translatePredicate (define_thrml_library lib_thrml_pln))
