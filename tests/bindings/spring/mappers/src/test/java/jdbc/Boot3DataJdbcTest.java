package jdbc;

import org.springframework.boot.test.autoconfigure.data.jdbc.DataJdbcTest;

@DataJdbcTest
class Boot3DataJdbcTest extends DataJdbcSlice {}
