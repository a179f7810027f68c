; The thrml- operations for PeTTa. The Python package holds the binding, so that the two agree.
!(case (catch (py-call (pln_thrml_petta.binding_file)))
   (((Error $cause $_)
     (let* (($python (py-call (.__add__ (py-call (sysconfig.get_path scripts)) /python)))
            ($checkout (once (superpose ((let $file (library "" lib_thrml.metta)
                                           (progn (translatePredicate (exists_file $file))
                                                  (translatePredicate (file_directory_name $file $folder))
                                                  $folder))
                                         PATH-OF-THIS-LIBRARY))))
            ($command (py-call (shlex.join ($python -m pip install $checkout)))))
       (progn
         (translatePredicate
           (format user_error "The Python package pln_thrml_ext did not load: ~w~nInstall it with: ~w~n"
                   ($cause $command)))
         (translatePredicate (halt 1)))))
    ($file
     (progn (translatePredicate (use_module $file))
            (translatePredicate (define_thrml_library lib_thrml))))))
