# QP_WARNINGS(FLAGS): sets WARNING_CFLAGS to those of FLAGS that the compiler knows.
AC_DEFUN([QP_WARNINGS], [
  qp_user_cflags=$CFLAGS
  for qp_flag in $1; do
    CFLAGS="-Werror $qp_flag"
    AC_COMPILE_IFELSE([AC_LANG_SOURCE([int main(void) { return 0; }])],
                      [WARNING_CFLAGS="$WARNING_CFLAGS $qp_flag"])
  done
  CFLAGS=$qp_user_cflags
  AC_SUBST([WARNING_CFLAGS])
])
