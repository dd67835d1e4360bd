from libc.stdint cimport uint32_t


cdef class Rule:
    cdef object function
    cdef const uint32_t[:, ::1] gate
    cdef bint has_gate

    cdef object apply(self, str string)
    cdef Py_ssize_t length(self, str string) except -1


cdef class Rules:
    cdef Rule prefix, suffix, infix
    cdef object token_match, url_match
    cdef readonly dict cases

    cpdef list split(self, str chunk, dict cases)
    cdef list peel(self, str chunk, dict cases)
    cdef bint is_whole(self, str string) except -1
    cdef list split_inside(self, str string)
