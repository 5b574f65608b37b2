package jdbc;

import org.springframework.boot.data.jdbc.test.autoconfigure.DataJdbcTest;

@DataJdbcTest
class Boot4DataJdbcTest extends DataJdbcSlice {}
