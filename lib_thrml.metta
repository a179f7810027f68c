; The thrml- operations for PeTTa. The binding is in the Python package, so the two always agree.
; PeTTa's import! hides errors, so a package that does not load is reported here.
!(case (catch (py-call (pln_thrml_petta.binding_file)))
   (((Error $cause $_)
     (let* (($python (py-call (.__add__ (py-call (sysconfig.get_path scripts)) /python)))
            ($clone (once (superpose ((let $file (library "" lib_thrml.metta)
                                        (progn (translatePredicate (exists_file $file))
                                               (translatePredicate (file_directory_name $file $folder))
                                               (translatePredicate (absolute_file_name $folder $path))
                                               $path))
                                      THE-FOLDER-OF-lib_thrml.metta))))
            ($command (py-call (shlex.join ($python -m pip install $clone)))))
       (progn (translatePredicate (arg 2 $cause $exception))
              (translatePredicate
                (format user_error "pln_thrml_ext did not load: ~w~nInstall it with: ~w~n"
                        ((py-call (str $exception)) $command)))
              (translatePredicate (halt 1)))))
    ($binding
     (progn (translatePredicate (use_module $binding))
            (translatePredicate (define_thrml_library lib_thrml))
            True))))
