/*  The Prolog half of the binding to PeTTa.

    It defines each operation as a PeTTa function that calls binding.py, and lets
    interpreter.py read and change spaces. wire.py describes how terms travel.
*/
:- module(pln_thrml, [define_thrml_library/1]).
:- use_module(library(janus)).

:- dynamic binding/1, operation/1, made_space/1.

:- initialization
   py_call('pln_thrml_ext.on_petta.binding':through_janus(), Binding),
   assertz(binding(Binding)).

python(Method, Result) :-
    binding(Binding),
    with_mutex(pln_thrml, py_call(Binding:Method, Result)).

%   Defining the operations

%!  define_thrml_library(+Library) is det.
%   Defines nothing, and says why, if the program has its own function of one of the names.
define_thrml_library(Library) :-
    python(signatures(Library), Signatures),
    findall(Name, (member(Name-_, Signatures), is_taken(Name)), Taken),
    (   Taken == []
    ->  forall((member(Name-Type, Signatures), \+ operation(Name)), define(Name, Type))
    ;   format(user_error, "~w was not loaded, as this program already defines ~w~n",
               [Library, Taken]),
        halt(1)
    ).

is_taken(Name) :-
    user:fun(Name),
    \+ operation(Name).

define(Name, Type) :-
    assertz(operation(Name)),
    user:register_fun(Name),
    user:add_sexp('&self', [:, Name, Type]),
    length(Type, Length),
    MostArguments is Length - 2,
    forall(between(0, MostArguments, Count), define_call(Name, Count)).

define_call(Name, Count) :-
    length(Arguments, Count),
    append(Arguments, [Result], Parameters),
    Head =.. [Name|Parameters],
    functor(Head, _, Arity),
    assertz(user:arity(Name, Arity)),
    assertz((user:Head :- pln_thrml:perform([Name|Arguments], Result))).

perform(Call, Result) :-
    (   catch(user:working_dir(Folder), _, fail)
    ->  true
    ;   Folder = '.'
    ),
    to_wire(Call, WiredCall),
    python(perform(WiredCall, Folder), WiredResults),
    member(Wired, WiredResults),
    from_wire(Wired, Result).

%   PeTTa's own bind! takes only states.
:- multifile user:'bind!'/3.
user:'bind!'(Name, Space, []) :-
    atom(Space),
    made_space(Space),
    atom(Name),
    sub_atom(Name, 0, _, _, &),
    Name \== '&self',
    python(rename(Space, Name), _).
user:'bind!'(_, Error, Error) :-
    subsumes_term(['Error', _, _], Error).

%   What interpreter.py calls

evaluate(Wired, WiredResults) :-
    from_wire(Wired, Term),
    catch(findall(Result, user:eval(Term, Result), Results),
          error(Cause, _),
          Results = [['Error', Term, Cause]]),
    maplist(to_wire, Results, WiredResults).

%!  space_atoms(+Space, -Atoms) is det.
%   All the atoms, from which changes/2 then counts.
space_atoms(Space, WiredAtoms) :-
    watch(Space),
    findall(Wired, (atom_in(Space, _, Atom), to_wire(Atom, Wired)), WiredAtoms).

%!  changes(+Space, -Changes) is det.
%   Since the last call: added-Atom, removed-Atom, or unknown-[] if some went unnoted.
changes(Space, Changes) :-
    forall(unwatched(Space, Arity),
           (listen(Space, Arity), forall(atom_in(Space, Arity, Atom), note(Space, added, Atom)))),
    take_changes(Space, Changes).

exchange(Space, WiredOld, WiredNew, done) :-
    forall(member(Wired, WiredOld), (from_wire(Wired, Atom), remove(Space, Atom))),
    add_all(Space, WiredNew).

new_space(Space, WiredAtoms, done) :-
    assertz(made_space(Space)),
    add_all(Space, WiredAtoms),
    watch(Space).

move_space(Old, New, done) :-
    empty(New),
    forall(atom_in(Old, _, Atom), user:add_sexp(New, Atom)),
    watch(New),
    empty(Old),
    retractall(made_space(Old)).

%   Spaces. PeTTa keeps the atom (a b c) of &kb as the clause '&kb'(a, b, c).

head_in(Space, Arity, Head) :-
    current_predicate(user:Space/Arity),
    functor(Head, Space, Arity).

%   The types of our own operations are no part of the program.
atom_in(Space, Arity, Atom) :-
    head_in(Space, Arity, Head),
    user:Head,
    Head =.. [_|Atom],
    \+ is_our_type(Atom).

is_our_type([Colon, Name, _]) :-
    Colon == (:),
    atom(Name),
    operation(Name).

%   A definition stays data, so loading runs nothing. A space cannot hold a bare symbol.
add_all(Space, WiredAtoms) :-
    forall((member(Wired, WiredAtoms), Wired = [_|_]),
           (from_wire(Wired, Atom), user:add_sexp(Space, Atom))).

%   One copy, where remove-atom would take every atom that unifies.
remove(Space, Atom) :-
    Head =.. [Space|Atom],
    copy_term(Head, Pattern),
    (   clause(user:Pattern, true, Clause),
        clause(user:Stored, true, Clause),
        Stored =@= Head
    ->  erase(Clause)
    ;   true
    ).

empty(Space) :-
    forall(recorded(Space, pln_thrml_watches(Arity), Record),
           (prolog_unlisten(user:Space/Arity, pln_thrml:changed(Space)), erase(Record))),
    forall(head_in(Space, _, Head), retractall(user:Head)).

%   Noting changes. These are records, which unlike clauses outlast a failed transaction.

watch(Space) :-
    forall(unwatched(Space, Arity), listen(Space, Arity)),
    take_changes(Space, _).

unwatched(Space, Arity) :-
    head_in(Space, Arity, _),
    \+ recorded(Space, pln_thrml_watches(Arity)).

listen(Space, Arity) :-
    prolog_listen(user:Space/Arity, changed(Space)),
    recorda(Space, pln_thrml_watches(Arity)).

changed(Space, Action, Clause) :-
    (   change(Action, Change)
    ->  clause(user:Head, true, Clause),
        Head =.. [_|Atom],
        (is_our_type(Atom) -> true ; note(Space, Change, Atom))
    ;   Action = rollback(_)
    ->  note(Space, unknown, [])
    ;   true
    ).

change(asserta, added).
change(assertz, added).
change(retract, removed).

%   A program may go on changing a space and never ask again, so the notes are bounded.
note(Space, Change, Atom) :-
    flag(Space, Count, Count + 1),
    most_notes(Most),
    (   Count < Most
    ->  recordz(Space, pln_thrml_change(Change, Atom))
    ;   Count =:= Most
    ->  recordz(Space, pln_thrml_change(unknown, []))
    ;   true
    ).

most_notes(200_000).

take_changes(Space, Changes) :-
    flag(Space, _, 0),
    findall(Change-Wired,
            (recorded(Space, pln_thrml_change(Change, Atom), Record),
             erase(Record),
             to_wire(Atom, Wired)),
            Changes).

%   Terms

to_wire(Term, Wired) :-
    term_variables(Term, Variables),
    encode(Variables, Term, Wired).

encode(Variables, Term, variable-Name) :-
    var(Term),
    !,
    once((nth1(Number, Variables, Variable), Variable == Term)),
    atom_concat('$x', Number, Name).
encode(_, Term, Term) :-
    (atom(Term) ; integer(Term) ; float(Term)),
    !.
encode(Variables, Term, Wired) :-
    is_list(Term),
    !,
    maplist(encode(Variables), Term, Wired).
encode(_, Term, string-Term) :-
    string(Term),
    !.
encode(_, Term, other-(Text-prolog(Term))) :-
    term_string(Term, Text).

%   Names is an open list of the variables met so far.
from_wire(Wired, Term) :-
    decode(_Names, Wired, Decoded),
    Term = Decoded.

decode(Names, [First|Rest], Term) :-
    !,
    maplist(decode(Names), [First|Rest], Term).
decode(Names, variable-Name, Variable) :-
    !,
    memberchk(Name-Variable, Names).
decode(_, string-Text, String) :-
    !,
    atom_string(Text, String).
decode(_, other-(_-Term), Term) :-
    !.
decode(_, Term, Term).
