package shop;

import org.springframework.boot.data.jpa.test.autoconfigure.DataJpaTest;

@DataJpaTest(showSql = false)
class Boot4DataJpaTest extends DataJpaSlice {}
