from libc.stdint cimport int8_t, int16_t, int32_t


cdef extern from "vector/ops.h" nogil:
    const float NEVER "HUCRF_NEVER"
    const float MAX_A "HUCRF_MAX_A"
    const float MAX_V "HUCRF_MAX_V"
    void prefetch "hucrf_prefetch"(const void*)

    ctypedef struct Ops "hucrf_ops":
        const char* name
        void (*add_rows)(float*, const float**, const float*, int, int) noexcept nogil
        void (*add_rows_int8)(float*, const int8_t**, const float*, int, int) noexcept nogil
        void (*add_rows_int16)(float*, const int16_t**, const float*, int, int) noexcept nogil
        void (*to_int16)(int16_t*, const float*, float, int) noexcept nogil
        void (*add_product)(float*, const float*, int, const float*, int, int) noexcept nogil
        void (*add_scaled)(float*, const float*, float, int) noexcept nogil
        float (*dot)(const float*, const float*, int) noexcept nogil
        void (*exp)(float*, const float*, float, float, int) noexcept nogil
        void (*emit)(
            float*, const float*, int, const float*, const float*, int, int, int, int, float*
        ) noexcept nogil
        void (*add_hidden)(
            float*, float*, const float*, const float*, float, int, int
        ) noexcept nogil
        void (*best_entry)(
            float*, const float*, const float*, const int32_t*, int, int, int
        ) noexcept nogil
        void (*best_step)(float*, const float*, const int32_t*, const int32_t*, int) noexcept nogil
        float (*add_and_level)(float*, const float*, int) noexcept nogil
        int (*argmax_sum)(const float*, const float*, int) noexcept nogil
        int (*contenders)(
            int32_t*, const float*, const float*, const float*, int, int
        ) noexcept nogil
        float (*potentials)(double*, const float*, float, int) noexcept nogil
        void (*sum_entry)(
            double*, const double*, const double*, const int32_t*, int, int, int
        ) noexcept nogil
        double (*dot_doubles)(const double*, const double*, int) noexcept nogil
        double (*weigh)(double*, const double*, int) noexcept nogil
        void (*weigh_back)(double*, const double*, const double*, double, int) noexcept nogil


cdef const Ops* current_ops() noexcept nogil


cdef class Arena:
    cdef void* blocks[32]
    cdef int n_blocks

    cdef void* zeros(self, size_t count, size_t size) except NULL
    cdef float* floats(self, size_t count) except NULL
