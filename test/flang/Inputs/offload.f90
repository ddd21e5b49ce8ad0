subroutine total(values, count, result)
  integer :: count, i
  real :: values(count), result, partial(32)
  !$omp target teams map(to: values) map(tofrom: result) private(partial)
  partial = 0
  !$omp parallel do
  do i = 1, 32
    partial(i) = values(min(i, count))
  end do
  result = partial(1)
  !$omp end target teams
end subroutine
